"""Small media files, made on the spot."""

import base64
import io
import wave
import zipfile

import av
import numpy as np
from PIL import Image, ImageDraw

KINDS = [
    ("red", 300, ["apple", "pear", "banana", "fruit", "orchard", "juice"]),
    ("green", 1200, ["engine", "wheel", "truck", "motor", "diesel", "brake"]),
    ("blue", 3500, ["violin", "piano", "concert", "melody", "choir", "opera"]),
]


def drawing(kind, random, side=72, shift=0):
    image = Image.new("RGB", (side, side), "white")
    box = (np.array([0.2, 0.2, 0.8, 0.8]) * side + random.integers(-2, 3, 4) + shift).tolist()
    draw = ImageDraw.Draw(image)
    if kind == 2:
        draw.polygon([box[0], box[3], box[2], box[3], side / 2, box[1]], fill=KINDS[kind][0])
    else:
        (draw.ellipse if kind else draw.rectangle)(box, fill=KINDS[kind][0])
    return image


def encoded(image, form="PNG", **options):
    image.save(out := io.BytesIO(), form, **options)
    return out.getvalue()


def samples(kind, random, seconds=0.3, rate=8000):
    time = np.arange(int(seconds * rate)) / rate
    wave = np.sin(2 * np.pi * KINDS[kind][1] * random.normal(1, 0.005) * time)
    return (0.5 * wave + random.normal(0, 0.01, len(time))).astype(np.float32)


def wav(signal, channels=1, rate=8000):
    with wave.open(out := io.BytesIO(), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes((np.repeat(signal, channels) * 32767).astype(np.int16).tobytes())
    return out.getvalue()


def clip(kind, random, sound=True, frames=6, rate=10):
    """`sound` is True for the kind's own tone, False for none, or samples."""
    sound = samples(kind, random, 0.6) if sound is True else sound
    with av.open(out := io.BytesIO(), "w", format="mp4") as container:
        video = container.add_stream("mpeg4", rate=rate, width=48, height=48)
        audio = (
            container.add_stream("aac", rate=8000, layout="mono") if sound is not False else None
        )
        for at in range(frames):
            container.mux(video.encode(av.VideoFrame.from_image(drawing(kind, random, 48, at % 6))))
        container.mux(video.encode())
        if audio:
            frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
            frame.sample_rate = 8000
            container.mux([*audio.encode(frame), *audio.encode()])
    return out.getvalue()


def sentence(kind, random):
    return "a note about the " + " and the ".join(random.choice(KINDS[kind][2], 4, replace=False))


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def data_uri(content, media_type):
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def collection(columns, rows=45, seed=0):
    """The files of a zip, the rows of its table, and each row's kind."""
    random, files, table = np.random.default_rng(seed), {}, []
    makers = {
        "image": ("png", lambda kind: encoded(drawing(kind, random))),
        "audio": ("wav", lambda kind: wav(samples(kind, random))),
        "video": ("mp4", lambda kind: clip(kind, random)),
    }
    truth = np.arange(rows) % 3
    for at, kind in enumerate(truth):
        table.append(row := {})
        for column in columns:
            if column == "text":
                row[column] = sentence(kind, random)
            else:
                row[column] = f"{column}/{at:03}.{makers[column][0]}"
                files[row[column]] = makers[column][1](kind)
    return files, table, truth


def with_table(files, table, folder=""):
    lines = [",".join(table[0]), *(",".join(row.values()) for row in table)]
    return {
        folder + name: content
        for name, content in (files | {"records.csv": "\n".join(lines)}).items()
    }


def as_record(files, row):
    return {
        name: data_uri(files[cell], f"{name}/x") if cell in files else cell
        for name, cell in row.items()
    }


def packed(signal, form, codec, rate, own_rate=8000):
    with av.open(out := io.BytesIO(), "w", format=form) as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(signal[None], "fltp", "mono")
        frame.sample_rate = own_rate
        container.mux([*stream.encode(frame), *stream.encode()])
    return out.getvalue()
