def delete(cursor, request):
    # ruleid: CWE-89
    cursor.execute(f"DELETE FROM orders WHERE id = {request.form['id']}")
