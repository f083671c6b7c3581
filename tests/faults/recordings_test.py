"""Recordings as phones, streams and cut-off recorders leave them. cases/ has small made-up ones."""

import json
import subprocess
import unittest
from pathlib import Path

import numpy as np

from tests.faults.rig import FaultTest

CASES = Path(__file__).parent / "cases"


def decoded_by_ffmpeg(path):
    command = ["ffmpeg", "-v", "quiet", "-i", path, "-f", "f64le", "-"]
    return np.frombuffer(subprocess.run(command, capture_output=True).stdout)


class Recordings(FaultTest):
    def expect_whole(self, name, count=None):
        """The transform is that of the samples which FFmpeg finds."""
        ended = self.skep("fft", CASES / name, "-o", "spectrum.npy")
        samples, spectrum = decoded_by_ffmpeg(CASES / name), np.load(self.folder / "spectrum.npy")
        self.assertEqual(len(spectrum), count or len(samples), name)
        wanted = np.fft.fft(samples)
        np.testing.assert_allclose(spectrum, wanted, atol=1e-4 * abs(wanted).max(), err_msg=name)
        return ended

    def test_a_recording_is_read_to_its_end(self):
        self.serve()
        self.add_workers("first", "second")
        self.expect_whole("vbr-no-xing.mp3", 191_232)
        self.expect_whole("chained.ogg")
        self.expect_whole("joined.mp3")

    def test_what_phones_record_is_read(self):
        self.expect_whole("memo.m4a")
        for suffix, codec in {"aac": "aac", "3gp": "aac", "mp4": "aac", "webm": "libopus"}.items():
            path = self.folder / f"memo.{suffix}"
            tone = ["-f", "lavfi", "-i", "sine=440:d=1", "-c:a", codec]
            subprocess.run(["ffmpeg", "-v", "error", *tone, path], check=True)
            peaks = json.loads(self.skep("fft", path, "--json").stdout)
            self.assertAlmostEqual(peaks["signals"][0]["peaks"][0]["frequency"], 440, delta=1)

    def test_a_recording_that_was_never_closed_is_read(self):
        self.expect_whole("unclosed.wav", 8000)
        self.expect_whole("piped.caf", 8000)
        self.expect_whole("last-segment.flac", 1088)
        self.assertEqual(self.expect_whole("cbr-no-xing.mp3").stderr, "")

    def test_an_ogg_stream_with_no_end_is_read_as_far_as_it_goes(self):
        whole = self.folder / "whole.ogg"
        tone = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "sine=d=4", whole]
        subprocess.run(tone, check=True)
        pages = whole.read_bytes()
        # Only the last page has the flag that ends the stream.
        self.expect_whole(self.write("open.ogg", pages[: pages.rindex(b"OggS")]))

    def test_no_part_of_a_recording_is_left_out_in_silence(self):
        memo = (CASES / "memo.m4a").read_bytes()
        self.assertIn("joined", self.skep("fft", self.write("two.m4a", 2 * memo), code=2).stderr)
        cut = self.write("cut.m4a", memo[: len(memo) // 2])
        self.assertIn("truncated", self.skep("fft", cut, code=2).stderr)
        tone = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "sine=440:d=2", self.folder / "t.mp3"]
        subprocess.run(tone, check=True)
        cut = self.write("cut.mp3", (self.folder / "t.mp3").read_bytes()[:8000])
        self.assertIn("truncated", self.skep("fft", cut).stderr)

    def test_a_playlist_names_no_other_file(self):
        self.write("list.m4a", f"ffconcat version 1.0\nfile '{CASES / 'memo.m4a'}'\n")
        head = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,"
        self.write("other.m4a", f"{head}\n{CASES / 'joined.mp3'}\n#EXT-X-ENDLIST\n")
        for name in ("list.m4a", "other.m4a"):
            self.skep("fft", name, code=2)


if __name__ == "__main__":
    unittest.main()
