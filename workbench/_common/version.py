"""The release's number, which the build also reads."""

VERSION = "2.0.0"
