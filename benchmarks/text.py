"""Filler text: words in a seeded random order, so that every run sends the same bytes."""

import functools
import random
from typing import Literal

Language = Literal["english", "chinese"]

_ENGLISH = """
the of and to in that is for with as on by this we from at are be or an it not which have will can after
report quarter customer order delivery warehouse schedule meeting review budget supplier product market
team project release service request change figure summary region growth forecast contract season plan
compare explain prepare measure improve arrive expect increase discuss finish describe choose remain
early late small large recent weekly northern several careful steady similar final useful open clear
"""
_CHINESE = """
我们 的 在 和 是 了 对 这个 已经 需要 可以 因为 所以 但是 如果 以后 报告 季度 客户 订单 交付 仓库 日程
会议 评审 预算 供应商 产品 市场 团队 项目 发布 服务 请求 变更 数据 摘要 地区 增长 预测 合同 计划 比较
说明 准备 测量 改进 到达 预计 增加 讨论 完成 描述 选择 保持 最近 每周 北方 稳定 类似 最终 有用 清楚
"""
_CORPUS_CHARACTERS = 500_000


def passage(size: int, chance: random.Random, language: Language = "english") -> str:
    """About `size` bytes of UTF-8, from a random place in the corpus."""
    length = size // 3 if language == "chinese" else size
    corpus = _corpus(language)
    if length >= len(corpus):
        return (corpus * (length // len(corpus) + 1))[:length]
    start = int(chance.random() * (len(corpus) - length))
    return corpus[start : start + length]


@functools.cache
def _corpus(language: Language) -> str:
    chance = random.Random(0)
    # Full-width commas, quotes and line ends are what make normalising and JSON escaping do real work.
    if language == "chinese":
        words, space, stops = _CHINESE.split(), "", ["。", "，", "，", "。\n"]
    else:
        words, space, stops = _ENGLISH.split(), " ", [". ", ". ", ", ", ' "today". ', ".\n"]
    sentences, length = [], 0
    while length < _CORPUS_CHARACTERS:
        sentence = space.join(chance.choices(words, k=chance.randint(6, 16))) + chance.choice(stops)
        sentences.append(sentence.capitalize())
        length += len(sentence)
    return "".join(sentences)
