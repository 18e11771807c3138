"""DPC-SDAE and HOCFS, as published."""
