missing-mean:
  hint: The result is a sum over the batch, and should be a mean.
  forms:
    - units: [squared]
      replace: {"N = len(predictions)": "N = 1"}

missing-half:
  hint: The loss is twice what it should be.
  forms:
    - units: [squared]
      replace: {"0.5 * ": ""}
