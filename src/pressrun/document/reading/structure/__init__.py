"""The tags of one PDF: read as a tree of elements, put right, and made ready for the merge."""
