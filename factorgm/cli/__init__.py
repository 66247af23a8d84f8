"""The ``factorgm`` command."""
