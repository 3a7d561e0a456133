"""Write the files in this folder with NumPy and Pillow, the programs that users' files come from."""

import numpy as np
from PIL import Image


def write_arrays() -> None:
    values = np.arange(24).reshape(2, 3, 4)
    arrays = {"bool": values % 2 == 1, "scalar": np.array(2.5), "empty": np.zeros((0, 3))}
    for code in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]:
        signed = values if code[0] == "u" else values - 12
        arrays[f"{code}-little"] = signed.astype("<" + code)
        arrays[f"{code}-big-fortran"] = np.asfortranarray(signed.astype(">" + code))
    np.savez_compressed("dtypes.npz", **arrays)
    np.savez("text.npz", X=np.arange(6.0).reshape(3, 2), Y=np.array(["猫", "dog", "猫"], ">U4"))
    with open("version3.npy", "wb") as file:
        np.lib.format.write_array(file, np.array([1.5, -2]), version=(3, 0))


def write_images() -> None:
    """Each shows red and green above blue and white. The EXIF ones are stored turned."""
    corners = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8)
    upright = Image.fromarray(corners.repeat(16, 0).repeat(32, 1))
    upright.convert("CMYK").save("cmyk.jpg", quality=95)
    upright.save("progressive.jpg", quality=95, progressive=True)
    upright.save("lossy.webp", quality=95)
    upright.quantize(4).save("palette.gif")
    upright.resize((16, 8), Image.Resampling.NEAREST).save("small.bmp")
    see_through = np.array(upright.convert("RGBA"))
    see_through[16:, 32:] = 0
    Image.fromarray(see_through).save("transparent.png")
    Image.fromarray(see_through).save("transparent.webp", lossless=True)
    turn = Image.Transpose
    stored = {2: turn.FLIP_LEFT_RIGHT, 3: turn.ROTATE_180, 4: turn.FLIP_TOP_BOTTOM, 5: turn.TRANSPOSE}
    stored |= {6: turn.ROTATE_90, 7: turn.TRANSVERSE, 8: turn.ROTATE_270}
    for orientation, method in stored.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        for extension in ["png", "jpg", "webp"] if orientation == 6 else ["png"]:
            upright.transpose(method).save(f"exif{orientation}.{extension}", exif=exif, quality=95)


write_arrays()
write_images()
