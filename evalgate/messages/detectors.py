"""The codes of the errors, warnings and notes about starting and asking a detector."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "function-not-found": Message(
        "error",
        "The module or function that `python` names cannot be found. Write it as `module:function`, with the module "
        "beside the spec or installed.",
    ),
    "program-not-runnable": Message(
        "error",
        "The program of a `command`, `stream` or `scanner` cannot be run. Install it, or make it executable and write "
        "it as `./NAME`, or name its interpreter.",
    ),
    "variable-not-set": Message(
        "error",
        "The spec uses an environment variable that is not set, or whose value cannot be sent to a server. Set it, or "
        "take it out of the spec.",
    ),
    "detector-path-not-found": Message(
        "error",
        "`cwd` or `sources` names something that does not exist. Paths are relative to the spec.",
    ),
    "folder-needs-file": Message(
        "error",
        "A case is a folder, which cannot be sent on standard input. Put `{file}` in the command.",
    ),
    "stream-did-not-start": Message(
        "error",
        "A `stream` ended, or ran out of time, before it read its first case. Run its command by hand to see why, or "
        "raise `load_timeout` if it loads slowly.",
    ),
    "stream-out-of-step": Message(
        "error",
        "A `stream` wrote more answers than it was sent cases, so answers may have gone to the wrong cases. Write "
        "everything but the answers to standard error.",
    ),
    "scan-failed": Message(
        "error",
        "The scanner failed, or its output cannot be read, so no case has an answer. Correct its command, its "
        "configuration, or `select` and `fields`.",
    ),
    "bad-saved-scan": Message(
        "error",
        "The file that `sarif` names is not SARIF, or says that its scan failed. Scan again, and save the whole "
        "output as UTF-8.",
    ),
    "scan-paths-unmatched": Message(
        "error",
        "The paths in a saved scan match no case, or do not tell the cases apart. Scan the corpus's own files, from a "
        "folder above them.",
    ),
    "bad-predictions": Message(
        "error",
        "A file of `predictions` has a row that cannot be used. Write one JSON line for each case, with its `id` and "
        "either `findings` or `error`.",
    ),
    "predictions-for-other-cases": Message(
        "error",
        "A row of `predictions` has an id or an input that is not in the corpus. Record the predictions again on the "
        "current cases.",
    ),
    "bad-prompt": Message(
        "error",
        "A model's `examples`, `choices` or `labels` cannot be used, or its prompt alone fills the context. Correct "
        "the key that is named, or raise `context`.",
    ),
    "bad-model-file": Message(
        "error",
        "A GGUF model or LoRA adapter is missing, damaged or of a kind that cannot generate text. Check the path, or "
        "download the file again.",
    ),
    "model-download-failed": Message(
        "error",
        "A model cannot be downloaded. Write its name as `hf://OWNER/REPO/FILE` and check the network, or name a "
        "local file.",
    ),
    "chat-template-unusable": Message(
        "error",
        "A GGUF model has no chat template, or its template fails. Use `template: plain`, or an instruction-tuned "
        "model.",
    ),
    "no-gpu-support": Message(
        "error",
        "`gpu_layers` is set, but llama-cpp-python was built without GPU support. Rebuild it, or remove the key.",
    ),
    "server-unreachable": Message(
        "error",
        "A model's server cannot be reached. Start it and check the URL. For a private certificate authority, set "
        "`SSL_CERT_FILE`.",
    ),
    "server-denied-access": Message(
        "error",
        "A model's server answered 401, or answered 403 even to a request that holds no case. Give it a valid key in "
        "`api_key_env` or `headers`.",
    ),
    "plain-prompt-unsupported": Message(
        "error",
        "Ollama wraps every prompt in the chat template, so it cannot do `template: plain`. Use `template: chat`, "
        "llama-server or `gguf`.",
    ),
    "results-without-case": Message(
        "warning",
        "A saved SARIF file has results for files that are no case, and they count in no figure. Check that it "
        "scanned this corpus.",
    ),
    "parse-error-as-finding": Message(
        "warning",
        "A linter reported that it could not read a file, and that case was scored as a hit or as a negative. Put the "
        "label in `detector.error_labels`, which makes such a case an error.",
        is_caveat=True,
    ),
    "scanner-log-hidden": Message(
        "warning",
        "trivy reports a file that it cannot parse only on standard error, and the command hides that. Such a file "
        "would count as a negative. Remove `--quiet`, `-q` or `2>/dev/null`.",
        is_caveat=True,
    ),
    "parameter-refused": Message(
        "warning",
        "The server refused a parameter of the request, so the model was asked without it. Set that parameter in "
        "`request` to accept this.",
        is_caveat=True,
    ),
    "reply-outside-choices": Message(
        "warning",
        "The model's own reply was none of the `choices`, so the answer rests on less likely tokens. Improve the "
        "prompt, or raise `min_mass` to make such cases errors.",
        is_caveat=True,
    ),
}
