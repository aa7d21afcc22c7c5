"""From a report folder and its data to the HTML of each section."""
