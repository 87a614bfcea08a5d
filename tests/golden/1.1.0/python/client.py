"""A thin client on ENet, Noise and MessagePack, from docs/protocol.md alone."""

import struct
import time

import enet
import msgpack
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory

from mirror import Mirror
from wire import INPUT, Reader, decode_schema, varint

PROLOGUE = b"LKST" + struct.pack("<H", 1)
CONTROL, DATAGRAM = 0, 1


class Client:
    def __init__(self, port, **hello):
        self.messages = []
        self.mirror = None
        self.connected = True
        self.held = self.last_order = 0  # What the newest update includes.
        self._hello = {"type": "hello", "protocol": 1, **hello}
        self._host = enet.Host(enet.Address(b"127.0.0.1", 0), 1, 2, 0, 0)
        self._peer = self._host.connect(enet.Address(b"127.0.0.1", port), 2)
        self._handshake = self._sending = self._receiving = None
        self._sent, self._expected, self._accepted = [0, 0], [0, 0], set()
        self._change, self._change_count, self._order_count = b"", 0, 0
        self._reported_at = 0

    def last(self, kind):
        return next((each for each in reversed(self.messages) if each["type"] == kind), None)

    def hold(self, **value):
        self._change = next(each for each in self.schema.types if each.role == INPUT).pack(value)
        self._change_count += 1
        self._report()

    def order(self, name, **value):
        layout = next(each for each in self.schema.types if each.name == name)
        self._order_count += 1
        self.send(type="order", sequence=self._order_count, id=layout.id, value=layout.pack(value))

    def send(self, **message):
        self._seal(CONTROL, msgpack.packb(message))

    def poll(self):
        """Handles one event, waiting a little for it."""
        event = self._host.service(5)
        if event.type == enet.EVENT_TYPE_CONNECT:
            self._start_handshake()
        elif event.type == enet.EVENT_TYPE_DISCONNECT:
            self.connected = False
        elif event.type == enet.EVENT_TYPE_RECEIVE:
            self._receive(event.channelID, event.packet.data)
        if self.mirror and self.connected and time.monotonic() > self._reported_at + 0.2:
            self._report()

    def vanish(self):
        self._peer.disconnect_now()

    def _transmit(self, channel, data):
        flags = enet.PACKET_FLAG_UNSEQUENCED if channel else enet.PACKET_FLAG_RELIABLE
        self._peer.send(channel, enet.Packet(bytes(data), flags))
        self._host.flush()

    def _start_handshake(self):
        noise = NoiseProtocolFactory().get_noise_protocol("Noise_NX_25519_ChaChaPoly_SHA256")
        self._handshake = noise.create_handshakestate()
        self._handshake.initialize(noise.pattern, True, PROLOGUE)
        message = bytearray()
        self._handshake.write_message(b"", message)
        self._transmit(CONTROL, PROLOGUE + message)

    def _finish_handshake(self, data):
        if data[0] != 0:
            raise ConnectionRefusedError(data[3:].decode())
        self._sending, self._receiving = self._handshake.read_message(data[1:], bytearray())
        self.send(**self._hello)

    def _seal(self, channel, plaintext):
        counter = self._sent[channel]
        self._sent[channel] += 1
        self._sending.set_nonce(channel * 2**56 + counter)
        prefix = (counter % 2**24).to_bytes(3, "little") if channel == DATAGRAM else b""
        self._transmit(channel, prefix + self._sending.encrypt_with_ad(b"", plaintext))

    def _receive(self, channel, data):
        if not self._receiving:
            if channel == CONTROL:
                self._finish_handshake(data)
            return
        counter = self._expected[channel]
        if channel == DATAGRAM:
            counter += (int.from_bytes(data[:3], "little") - counter + 2**23) % 2**24 - 2**23
            if counter in self._accepted or counter + 1024 < self._expected[channel]:
                return
            self._accepted.add(counter)
            data = data[3:]
        self._receiving.set_nonce(channel * 2**56 + counter)
        plaintext = self._receiving.decrypt_with_ad(b"", data)
        self._expected[channel] = max(self._expected[channel], counter + 1)
        if channel == CONTROL:
            self._take_message(msgpack.unpackb(plaintext))
        elif self.mirror:
            self._take_update(Reader(plaintext))

    def _take_message(self, message):
        self.messages.append(message)
        if message["type"] == "welcome":
            self.player, self._order_count = message["player"], message["last_order"]
            self.schema = decode_schema(message["schema"])
            self.mirror = Mirror(self.schema)

    def _take_update(self, reader):
        flags = reader.integer(1)
        if flags & ~7 != 0x10:
            return
        reader.take(2)  # The serial, for counting losses.
        reader.varint()  # The tick, which the state has too.
        reader.take(2 if flags & 1 else 0)
        self.held = max(self.held, reader.varint() if flags & 2 else 0)
        self.last_order = max(self.last_order, reader.varint() if flags & 4 else 0)
        if reader.rest():
            self.mirror.apply(reader.rest())
        self._report()

    def _report(self):
        self._reported_at = time.monotonic()
        pending = self.held < self._change_count
        report = struct.pack("<BH", 0x20 + pending, int(self._reported_at * 1000) % 2**16)
        report += varint(0) + varint(0)
        if pending:
            report += varint(self._change_count) + varint(0) + self._change
        self._seal(DATAGRAM, report + self.mirror.ack())
