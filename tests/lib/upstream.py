"""upstream.py PORT SECONDS EVERY STALL: answers HTTP after SECONDS, or one in EVERY after STALL."""
import asyncio
import itertools
import sys

port, usual, every, stall = int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4])
numbers = itertools.count(1)


async def serve(reader, writer):
    try:
        await reader.readuntil(b"\r\n\r\n")
        await asyncio.sleep(usual if next(numbers) % every else stall)
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok")
    except (asyncio.IncompleteReadError, ConnectionError):
        pass
    writer.close()


async def main():
    await (await asyncio.start_server(serve, "127.0.0.1", port)).serve_forever()


asyncio.run(main())
