import os

eval(input('sum? '))
os.system(
    f"echo {1.}" 'x',  # shown
)
