"""Builds the site. ``docs/site.md`` says how."""
