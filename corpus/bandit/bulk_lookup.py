def titles(cursor, ids):
    marks = ", ".join("?" for _ in ids)
    # todook: CWE-89
    cursor.execute(f"SELECT title FROM books WHERE id IN ({marks})", ids)
    return cursor.fetchall()
