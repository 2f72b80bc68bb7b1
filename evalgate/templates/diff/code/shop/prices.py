import pickle


def discount(formula, price):
    return eval(formula, {"price": price})


def load_basket(cookie):
    return pickle.loads(cookie)
