format: 1
assignment: $ID

units:
  squared: 10

credit:
  missing-mean: 0.5
  missing-half: 0.75
