"""The code that runs beside the student's. It holds no answer, and the parent believes nothing it says."""
