"""What any long job needs: cores, interrupts, files, and the user's own code."""
