def by_name(cursor, request):
    # ruleid: CWE-89
    cursor.execute("SELECT id FROM users WHERE name = '%s'" % request.args["name"])
    return cursor.fetchone()


def by_id(cursor, request):
    # ok: CWE-89
    cursor.execute("SELECT name FROM users WHERE id = ?", (request.args["id"],))
    return cursor.fetchone()
