"""From an overhead image to where each object lies on the table."""
