import pickle


def save(state, file):
    # ok: CWE-502
    pickle.dump(state, file)
