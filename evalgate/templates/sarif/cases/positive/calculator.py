print(eval(input("> ")))
