models:
  "a\_b": {aliases: {"\N": 1}}
