"""Analysis file formats, each to and from Analysis."""
