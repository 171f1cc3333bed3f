# --- each member
import tarfile
def unpack(path):
    with tarfile.open(path, "r:gz") as archive:
        for member in archive:
            archive.extract(member, "out")  # want warn unsafe-extraction

# --- fully trusted
import io, tarfile
def unpack(data):
    tarfile.open(fileobj=io.BytesIO(data)).extractall(filter="fully_trusted")  # want warn unsafe-extraction

# --- through shutil
import shutil
shutil.unpack_archive("model.tar.gz", "model")  # want warn unsafe-extraction

# --- opened elsewhere
import tarfile
def unpack(archive: tarfile.TarFile):
    archive.extractall("out")  # want warn unsafe-extraction

# --- allowed: filtered
import shutil, tarfile
tarfile.open("a.tar").extractall("out", filter=tarfile.data_filter)
shutil.unpack_archive("a.tar", "out", filter="data")

# --- allowed: filtered by attribute
import tarfile
archive = tarfile.open("a.tar")
archive.extraction_filter = tarfile.data_filter
archive.extractall("out")

# --- allowed: zip
import shutil, tarfile, zipfile
zipfile.ZipFile("a.zip").extractall("out")
shutil.unpack_archive("a.zip", "out")

# --- allowed: read in memory, and a column of text
import tarfile
def names(frame):
    print(tarfile.open("a.tar").extractfile("README").read())
    return frame["name"].str.extractall(r"(\d+)")
