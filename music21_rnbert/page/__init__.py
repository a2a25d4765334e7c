"""The report's page: an engraved score with rows of numerals under each system."""
