import ast


def load(text):
    return ast.literal_eval(text)
