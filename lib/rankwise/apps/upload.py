"""An upload button that sends a file in pieces, since Jupyter's server drops any message over 10 MiB."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anywidget import AnyWidget
from traitlets import Unicode


class Upload(AnyWidget):
    """Calls `finished(name, path)` with each whole file, which lies in a draft folder inside `folder`."""

    _esm = (Path(__file__).with_name("upload.js")).read_text(encoding="utf-8")
    label = Unicode().tag(sync=True)

    def __init__(self, label: str, folder: Path, finished: Callable[[str, Path], None]) -> None:
        super().__init__(label=label)
        self._folder, self._finished = folder, finished
        self.on_msg(self._receive)

    def _receive(self, _: Any, piece: dict[str, Any], buffers: list[Any]) -> None:
        try:
            if piece["first"]:
                self._draft = TemporaryDirectory(dir=self._folder, prefix=".rankwise-")
            path = Path(self._draft.name, "upload")
            with path.open("ab") as file:
                file.writelines(buffers)
        except OSError as error:
            self.send({"error": str(error)})
            return
        self.send({})
        if piece["last"]:
            with self._draft:
                self._finished(piece["name"], path)
