"""What is done to a merged PDF before it is handed over: attachments, a password and a signature."""
