"""Register maps for other tools: CMSIS-SVD and SystemRDL."""
