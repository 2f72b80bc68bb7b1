import subprocess


def archive(folder_from_request):
    # ruleid: CWE-78
    subprocess.run(f"tar czf logs.tgz {folder_from_request}", shell=True, check=True)
