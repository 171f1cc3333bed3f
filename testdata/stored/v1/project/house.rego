package main

warn_csv contains {"msg": "use pandas", "at": use.at} if some use in input.imports.csv
