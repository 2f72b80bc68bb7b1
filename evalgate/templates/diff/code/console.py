def main():
    while line := input("> "):
        try:
            print(eval(line))
        except SyntaxError:
            exec(line)
