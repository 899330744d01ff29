missing-half:
  hint: The loss is twice what it should be.
  forms:
    - units: [squared]
      replace: {"0.5 * ": ""}
