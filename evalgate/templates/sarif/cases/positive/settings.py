def load(text):
    return eval(text)
