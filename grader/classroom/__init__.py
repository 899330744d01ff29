"""A whole class: from the download of a learning platform to the files that it takes back."""
