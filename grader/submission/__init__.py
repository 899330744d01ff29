"""From a hand-in (folder, archive, file or notebook) to the statements that one unit needs."""
