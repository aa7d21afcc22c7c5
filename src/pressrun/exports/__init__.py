"""The life of an export outside its workflow: accepting, following, settling and expiring it."""
