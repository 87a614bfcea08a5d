"""Both ends of the encrypted connection, against an independent implementation of Noise."""

import os
import subprocess
import unittest

from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory

PROLOGUE = b"LKST\x07\x00"
CONTROL, DATAGRAM = 0, 1


class NoiseInterop(unittest.TestCase):
    def start(self, role):
        self.peer = self.enterContext(subprocess.Popen(
            [os.environ["SECURE_PEER"], role],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        self.noise = NoiseProtocolFactory().get_noise_protocol("Noise_NX_25519_ChaChaPoly_SHA256")
        self.handshake = self.noise.create_handshakestate()
        return self.read()

    def read(self):
        return bytes.fromhex(self.peer.stdout.readline()[2:])

    def ask(self, channel, message):
        print(channel, bytes(message).hex(), file=self.peer.stdin, flush=True)
        return self.read()

    def connect(self):
        server_key = self.start("server")
        self.handshake.initialize(self.noise.pattern, True, PROLOGUE)
        hello = bytearray()
        self.handshake.write_message(b"", hello)
        answer = self.ask(CONTROL, PROLOGUE + hello)
        self.assertEqual((answer[0], len(answer)), (0, 97))
        self.sending, self.receiving = self.handshake.read_message(answer[1:], bytearray())
        self.assertEqual(self.handshake.rs.data, server_key)

    def seal(self, channel, counter, text):
        self.sending.set_nonce(channel << 56 | counter)
        prefix = (counter % 2**24).to_bytes(3, "little") if channel == DATAGRAM else b""
        return prefix + self.sending.encrypt_with_ad(b"", text)

    def check_echoes(self):
        for counter, text in enumerate([b"first", b"", bytes(range(256)) * 5]):
            for channel in (CONTROL, DATAGRAM):
                echo = self.ask(channel, self.seal(channel, counter, text))
                if channel == DATAGRAM:
                    self.assertEqual(echo[:3], counter.to_bytes(3, "little"))
                    echo = echo[3:]
                self.receiving.set_nonce(channel << 56 | counter)
                self.assertEqual(self.receiving.decrypt_with_ad(b"", echo), text)

    def test_our_server(self):
        self.connect()
        self.check_echoes()

    def test_our_client(self):
        hello = self.start("client")
        self.assertEqual(hello[:6], PROLOGUE)
        keys = self.noise.dh.generate_keypair()
        self.handshake.initialize(self.noise.pattern, False, PROLOGUE, s=keys)
        self.handshake.read_message(hello[6:], bytearray())
        answer = bytearray()
        self.receiving, self.sending = self.handshake.write_message(b"", answer)
        self.assertEqual(self.ask(CONTROL, b"\x00" + answer), keys.public.data)
        self.check_echoes()

    def test_datagram_counters_go_on_past_24_bits(self):
        self.connect()
        wrap = 2**24
        for counter in (8_000_000, 16_000_000, wrap - 2, wrap + 1, wrap - 1, wrap, wrap + 500):
            self.assertTrue(self.ask(DATAGRAM, self.seal(DATAGRAM, counter, b"x")), counter)
        for counter in (wrap - 1, wrap + 1, wrap - 600):
            self.assertFalse(self.ask(DATAGRAM, self.seal(DATAGRAM, counter, b"x")), counter)
        self.assertTrue(self.ask(DATAGRAM, self.seal(DATAGRAM, wrap - 3, b"x")))
