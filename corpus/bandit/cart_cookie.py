import base64
import pickle


def cart(request):
    # ruleid: CWE-502
    return pickle.loads(base64.b64decode(request.cookies["cart"]))
