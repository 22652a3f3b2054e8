"""busy.py [NAP_SECONDS [again]]: sleeps, two threads sort by a slow key, and it may sleep again."""
import sys
import threading
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def größe(number):
    return fibonacci(12) + number  # the key


def work():
    while time.thread_time() < 1.5:
        sorted(range(50), key=größe)  # the sort


def nap():
    time.sleep(float(sys.argv[1]) if sys.argv[1:] else 0.41)  # the nap


def main():
    nap()
    other = threading.Thread(target=work)
    other.start()
    work()
    other.join()
    if sys.argv[2:]:
        nap()


main()
