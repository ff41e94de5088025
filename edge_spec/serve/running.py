"""Runs the servers until a signal, and then finishes the commands in hand."""

import asyncio
import logging
import signal
import socket
from contextlib import AsyncExitStack
from ipaddress import ip_address

from edge_spec.serve.addresses import is_tcp, url_of
from edge_spec.serve.service import Access, Service
from edge_spec.serve.wyoming_server import WyomingServer

_log = logging.getLogger(__name__)

_GRACE_SECONDS = 60  # under systemd's 90


async def serve(
    service: Service,
    wyoming: socket.socket | None,
    http: socket.socket | None,
    access: Access,
    zeroconf_name: str | None,
) -> None:
    loop = asyncio.get_running_loop()
    stop, hurry = asyncio.Event(), asyncio.Event()

    def on_signal(number: int, frame: object) -> None:
        # Supervisors repeat SIGTERM, so only a person's Ctrl-C cuts the wait short.
        event = hurry if service.stopping and number == signal.SIGINT else stop
        if not loop.is_closed():
            loop.call_soon_threadsafe(event.set)

    for number in (signal.SIGTERM, signal.SIGINT):  # Windows has no loop.add_signal_handler
        signal.signal(number, on_signal)

    async with AsyncExitStack() as stack:
        stack.callback(service.close)
        if home := service.policy.home:
            stack.callback(asyncio.create_task(home.follow()).cancel)
        servers, urls = [], []
        if wyoming:
            handler = WyomingServer(service)
            stack.push_async_callback(handler.close)
            if is_tcp(wyoming):
                servers.append(await asyncio.start_server(handler.serve_client, sock=wyoming))
            else:
                servers.append(await asyncio.start_unix_server(handler.serve_client, sock=wyoming))
            urls.append(url_of(wyoming, "tcp"))
            if zeroconf_name:
                from edge_spec.serve.discovery import announced

                host, port = wyoming.getsockname()[:2]
                if ip_address(host).is_loopback:
                    _log.warning("Only this machine can find %s. Give --uri another host.", urls[0])
                await stack.enter_async_context(announced(zeroconf_name, host, port))
        if http:
            servers.append(await _start_http(stack, service, http, access))
            urls.append(url_of(http, "http"))
        _log.info("Ready on %s", " and ".join(urls))

        await stop.wait()
        service.stop()
        for server in servers:
            server.close()
        _log.info("Stopping, with %d in hand. Ctrl-C now stops at once.", service.in_hand)
        deadline = loop.time() + _GRACE_SECONDS
        while service.in_hand and not hurry.is_set() and loop.time() < deadline:
            await asyncio.sleep(0.02)


async def _start_http(
    stack: AsyncExitStack, service: Service, listening: socket.socket, access: Access
) -> asyncio.Server:
    from aiohttp import web

    from edge_spec.serve.http_server import application

    host, port = listening.getsockname()[:2]
    if access.api_key is None and not ip_address(host).is_loopback:
        _log.warning("Anyone who can reach this machine can use HTTP. Consider --api-key.")
    runner = web.AppRunner(
        application(service, access, (host, port)),
        access_log=None,
        handler_cancellation=True,  # no work for a client that has gone
        auto_decompress=False,  # the upload limit counts the bytes that we hold
        keepalive_timeout=service.limits.idle_seconds,
        shutdown_timeout=1,
    )
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    assert runner.server
    return await asyncio.get_running_loop().create_server(runner.server, sock=listening)
