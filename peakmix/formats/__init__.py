"""Bytes, frames and records become blocks of cells. A file for each format."""
