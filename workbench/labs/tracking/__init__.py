"""The Tracking lab."""
