"""The release's number, which the build also reads."""

VERSION = "1.0.0"
