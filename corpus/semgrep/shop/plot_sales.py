# ok: debug-in-settings
DEBUG = True


def plot(rows):
    if DEBUG:
        print(len(rows), "rows")
