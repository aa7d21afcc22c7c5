"""Writes the merged PDF: its objects, pages, links, bookmarks, overlay and metadata."""
