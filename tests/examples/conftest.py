import os

# Starting Ray probes cloud metadata addresses. Ray reads this on import, and Tianshou imports it too.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
