"""What model servers answer. llama.cpp's and Ollama's are recorded; the rest follow documents."""


def completion(content="ready", finish_reason="stop", **message):
    message |= {"role": "assistant", "content": content}
    return {"choices": [{"finish_reason": finish_reason, "index": 0, "message": message}]}


def openai(*names):
    data = [{"id": name, "object": "model", "owned_by": "somebody"} for name in names]
    return {"/v1/models": {"object": "list", "data": data}, "/v1/chat/completions": completion()}


def llama_cpp(file, window=131072, aliases=(), sleeping=False):
    name = min(aliases, default=file)
    entry = {"id": name, "aliases": aliases, "owned_by": "llamacpp", "meta": {"n_ctx": window}}
    return {
        "/v1/models": {"models": [{"name": name}], "object": "list", "data": [entry]},
        "/props": {
            "default_generation_settings": {"n_ctx": window},
            "model_alias": name,
            "model_path": f"models/{file}",
            "is_sleeping": sleeping,
        },
        "/v1/chat/completions": completion() | {"model": name},
        "/apply-template": lambda request: {"prompt": request.body.decode()},
    }


def llama_router(**statuses):
    data = [
        {
            "id": name,
            "owned_by": "llamacpp",
            "status": {"value": value, "args": ["--api-key=hunter22"]},
        }
        for name, value in statuses.items()
    ]
    props = {"role": "router", "model_path": "none", "default_generation_settings": {"n_ctx": 0}}
    return {"/v1/models": {"data": data}, "/props": props}


def ollama(on_disk, in_memory, num_ctx=None, capabilities=("completion", "tools")):
    running = [
        {"name": name, "digest": name, "size": 900, "size_vram": 600, "context_length": window}
        for name, window in in_memory.items()
    ]
    shown = {
        "parameters": f"num_ctx    {num_ctx}" if num_ctx else "",
        "capabilities": capabilities,
        "model_info": {"general.architecture": "llama", "llama.context_length": 131072},
    }
    return openai(*on_disk) | {
        "/api/tags": {"models": [{"name": name, "digest": name} for name in on_disk]},
        "/api/ps": {"models": running},
        "/api/show": shown,
        "/api/chat": {"message": {"content": "ready"}, "done_reason": "stop"},
    }


def lm_studio(**windows):
    models = [
        {
            "key": f"maker/{name}",
            "type": "llm",
            "variants": [f"maker/{name}@4bit", f"maker/{name}@q4_k_m"],
            "max_context_length": 262144,
            "loaded_instances": [{"id": name, "config": {"context_length": window}}]
            if window
            else [],
        }
        for name, window in windows.items()
    ]
    return openai(*(model["key"] for model in models)) | {"/api/v1/models": {"models": models}}


def vllm(name, window, health=200):
    entry = {"id": name, "root": "/weights/big", "max_model_len": window, "owned_by": "vllm"}
    return {"/v1/models": {"data": [entry]}, "/health": (health, "")}


LOADING = {"/v1/models": (503, {"error": {"message": "Loading model", "code": 503}})}
BAD_KEY = (401, {"error": {"message": "Invalid API Key", "code": 401}})


def declare(url, name, more=""):
    return f'[[model]]\nurl = "{url}"\nname = "{name}"\n{more}\n'


def states(checked):
    return {row["subject"]: row["state"] for row in checked.rows()}
