from config.core import Core


def connect(core: Core) -> None:
    raise NotImplementedError
