"""A report's words, in English and Japanese."""

import re

from kibun.emotions import JAPANESE_NAMES

_PHRASES = {
    **{emotion: (emotion, japanese) for emotion, japanese in JAPANESE_NAMES.items()},
    "volume": ("volume", "投稿量"),
    "all_posts": ("All posts", "すべての投稿"),
    "alert_title": ("{topic}: a rise in {emotion}", "{topic}：{emotion}の増加"),
    "period_title": ("{topic}: report on {emotion}", "{topic}：{emotion}のレポート"),
    "span": ("{start} to {end} ({zone})", "{start} 〜 {end}（{zone}）"),
    "open": ("ongoing", "継続中"),
    "closed": ("over", "終了"),
    "lead": (
        "{share} of {scored:,} scored posts showed {emotion} (95% interval {low} to {high}).",
        "判定した{scored:,}件のうち{share}に{emotion}が見られました（95%信頼区間 {low}〜{high}）。",
    ),
    "lead_baseline": ("The usual share is {baseline}.", "平常時は{baseline}です。"),
    "lead_volume": (
        "There were {posts:,} posts, far more than usual.",
        "投稿は{posts:,}件で、平常時を大きく上回りました。",
    ),
    "copy_wave": (
        "Most of the evidence is copies of one text, not people's own words.",
        "根拠の大半は同じ文面のコピーで、各自の言葉ではありません。",
    ),
    "by_emoji": (
        "This feed keeps only posts with emoji, so it is not a fair sample.",
        "このフィードは絵文字つきの投稿だけを集めたもので、偏りのある標本です。",
    ),
    "onset": ("Onset", "始まり"),
    "fired": ("alert at {time}", "検知 {time}"),
    "no_alert": ("no alert", "アラートなし"),
    "peak": ("Peak", "ピーク"),
    "peak_note": ("{interval} from {time}", "{time} から{interval}"),
    "baseline": ("Baseline", "平常時"),
    "baseline_alert": ("expected at that time of day", "その時間帯の見込み"),
    "baseline_period": ("the seven days before", "直前の7日間"),
    "baseline_onset": ("before the onset", "始まりより前"),
    "no_baseline": ("no earlier posts to compare", "比較できる過去の投稿なし"),
    "posts": ("Posts", "投稿数"),
    "count": ("{count:,} posts", "{count:,}件"),
    "in_focus": ("{count} of them analysed", "言葉と投稿者の集計対象は{count}件"),
    "authors": ("Authors", "投稿者"),
    "at_least": ("{count:,}+", "{count:,}以上"),
    "top_authors": ("the top {top} wrote {share}", "上位{top}人の投稿が{share}"),
    "no_authors": ("not recorded", "記録なし"),
    "copies": ("Copies", "コピー投稿"),
    "copies_note": ("repeat an earlier text", "既出の文面と同じ"),
    "coverage": ("Coverage", "収集できた時間"),
    "gaps": ("gaps: {count}", "欠測 {count}回"),
    "over_time": ("Over time", "推移"),
    "share_axis": ("Share of posts showing {emotion}", "{emotion}が見られた投稿の割合"),
    "volume_axis": ("Posts per {interval}", "投稿数（{interval}ごと）"),
    "legend": (
        "Band: 95% interval. Dashed: baseline. Vertical line: alert. Grey: not collected.",
        "帯：95%信頼区間　破線：平常時　縦線：アラート　灰色：欠測",
    ),
    "words": ("Distinctive words", "特徴的な言葉"),
    "words_note": ("Most telling first, with how many used each.", "特徴の強い順。数字は使った人数です。"),
    "representative": ("Representative posts", "代表的な投稿"),
    "earliest": ("Earliest posts", "最初の投稿"),
    "link": ("open", "投稿を開く"),
    "emotions": ("All eight emotions", "8つの感情"),
    "emotion": ("Emotion", "感情"),
    "share": ("Share", "割合"),
    "interval": ("95% interval", "95%信頼区間"),
    "before": ("Week before", "直前の7日間"),
    "tags": ("By tag", "タグ別"),
    "tag": ("Tag", "タグ"),
    "showing": ("Showing {emotion}", "{emotion}の割合"),
    "alerts": ("Alerts", "アラート"),
    "detected": ("Fired", "検知"),
    "state": ("State", "状態"),
    "method": ("About these figures", "数値について"),
    "method_note": (
        "A model estimates each post's emotions, and can be wrong about any one. A share is the posts at or above "
        "the model's threshold, over the posts scored. Posts are not a survey of the public.",
        "感情はモデルによる推定で、個々の投稿では誤ることがあります。割合は、判定した投稿のうちしきい値以上だったものの比率です。"
        "投稿は世論調査の代わりにはなりません。",
    ),
    "sampled": (
        "Words, authors, copies and tags come from a sample of {count:,} posts.",
        "言葉・投稿者・コピー・タグは、{count:,}件の標本にもとづきます。",
    ),
    "models_differ": (
        "More than one model scored this period. The shares above are those of the first listed; the chart keeps "
        "them apart.",
        "この期間は複数のモデルで判定されています。上の割合は最初に挙げたモデルのもので、グラフではモデルごとに線を分けています。",
    ),
    "model": ("Model {model}: {posts:,} posts. Thresholds:", "モデル {model}：{posts:,}件。しきい値："),
    "query": ("Query: {query}", "検索式：{query}"),
    "feed": ("Feed: {feed}", "フィード：{feed}"),
    "missing": ("Not collected: {start} to {end}", "欠測：{start} 〜 {end}"),
    "written": ("Written by Kibun, {time}.", "Kibun が {time} に作成。"),
}
_UNITS = {"m": ("min", "分"), "h": ("h", "時間"), "d": ("day", "日"), "w": ("week", "週間"), "mo": ("month", "か月")}


def name_interval(language: str, interval: str) -> str:
    _, count, unit = re.split("([0-9]+)", interval)
    english, japanese = _UNITS[unit]
    return count + japanese if language == "ja" else f"{count} {english}"


def say(language: str, phrase: str, **values: object) -> str:
    return _PHRASES[phrase][language == "ja"].format(**values)
