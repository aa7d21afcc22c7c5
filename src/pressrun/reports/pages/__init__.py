"""What is known only once sections are printed: page numbers, marks and the overlay."""
